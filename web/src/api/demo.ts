/** The demo, which runs as a server of its own on a sample archive. */
import createClient from "openapi-fetch";
import { answer } from "./client";

interface DemoPaths {
  "/api/demo": { post: { responses: { 200: { content: { "application/json": { url: string } } } } } };
}

export function startDemo() {
  return answer(createClient<DemoPaths>().POST("/api/demo"));
}
