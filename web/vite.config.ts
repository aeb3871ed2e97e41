import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: { outDir: "../src/chronicle/server/static", emptyOutDir: true, reportCompressedSize: false },
});
