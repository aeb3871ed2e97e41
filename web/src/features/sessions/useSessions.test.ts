import { expect, test } from "vitest";
import { type Listed, lastActive } from "./useSessions";

const session = { ended_at: "2026-01-05T09:00:00Z", written_at: "2026-01-05T09:12:00Z" } as Listed;

test("a session was last active at its last message, unless it is running", () => {
  expect(lastActive(session)).toBe(session.ended_at);
  expect(lastActive({ ...session, running: true })).toBe(session.written_at);
});
