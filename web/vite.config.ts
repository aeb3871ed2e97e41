import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // `make dev` runs the API on this port. The Host header stays Vite's, so that it matches the page's origin.
  server: { proxy: { "/api/": { target: "http://127.0.0.1:4784" } } },
  build: {
    outDir: "../src/chronicle/server/static",
    emptyOutDir: true,
    // The app is served from this machine, so its size on a network does not matter.
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
});
