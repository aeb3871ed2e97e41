import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../src/chronicle/server/static",
    emptyOutDir: true,
    // The app is served from this machine, so its size on a network does not matter.
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
});
