"""Small builders for each tool's logs. Each has a sample, which the shared tests run on."""

from tests.builders import claude_code, codex, copilot_chat, cursor, gemini_cli, opencode

SAMPLES = {
    "claude-code": claude_code.sample,
    "codex": codex.sample,
    "cursor": cursor.sample,
    "opencode": opencode.sample,
    "gemini-cli": gemini_cli.sample,
    "copilot-chat": copilot_chat.sample,
}
