"""Writes Crush's databases."""

import json
from contextlib import closing

import apsw

from chronicle.config import save_setting

START = 1_772_359_200
MODEL = "glm-4.7"
SCHEMA = """
    CREATE TABLE IF NOT EXISTS sessions (
        id TEXT PRIMARY KEY, parent_session_id TEXT, title TEXT NOT NULL, message_count INTEGER NOT NULL DEFAULT 0,
        created_at INTEGER NOT NULL, summary_message_id TEXT);
    CREATE TABLE IF NOT EXISTS messages (
        id TEXT PRIMARY KEY, session_id TEXT NOT NULL, role TEXT NOT NULL, parts TEXT NOT NULL, model TEXT,
        created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL);
    CREATE TRIGGER IF NOT EXISTS count_messages AFTER INSERT ON messages BEGIN
        UPDATE sessions SET message_count = message_count + 1 WHERE id = new.session_id; END"""


class Session:
    def __init__(self, data_folder, id="session-1", parent=None, title="Work on the shop"):
        data_folder.mkdir(parents=True, exist_ok=True)
        self.path, self.id, self.count = data_folder / "crush.db", id, 0
        self.execute(SCHEMA)
        self.execute("INSERT INTO sessions VALUES (?, ?, ?, 0, ?, NULL)", id, parent, title, START)

    def execute(self, sql, *values):
        with closing(apsw.Connection(str(self.path))) as database:
            return database.execute(f"PRAGMA synchronous = OFF; {sql}", values).fetchall()

    def message(self, role, **parts):
        self.count += 1
        id, at = f"{self.id}.{self.count}", START + self.count
        logged = json.dumps([{"type": type, "data": data} for type, data in parts.items()])
        self.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)", id, self.id, role, logged, MODEL, at, at)
        return id

    def prompt(self, text, **parts):
        return self.message("user", text={"text": text}, **parts)

    def reply(self, text):
        return self.message("assistant", text={"text": text}, finish={"reason": "end_turn"})

    def call(self, name, output="Done", metadata=None, **arguments):
        id = f"call_{self.count}"
        self.message("assistant", tool_call={"id": id, "name": name, "input": json.dumps(arguments), "finished": True})
        result = {"tool_call_id": id, "name": name, "content": output, "metadata": json.dumps(metadata or {})}
        self.message("tool", tool_result=result)
        return id

    def subagent(self, task):
        child = Session(self.path.parent, f"task$${self.call('agent', prompt=task)}", self.id)
        child.prompt(task)
        return child


def write_index(home, data_folders):
    """`data_folders` has the data folder of each project."""
    (path := home / ".local/share/crush/projects.json").parent.mkdir(parents=True, exist_ok=True)
    projects = [{"path": str(project), "data_dir": str(folder)} for project, folder in data_folders.items()]
    path.write_text(json.dumps({"projects": projects}))


def sample(home):
    save_setting(["sources", "crush", "folders"], [str(home / "shop")])
    main = Session(home / "shop/.crush")
    main.prompt("Raise the port to 9000.")
    main.message("assistant", reasoning={"thinking": "It is in config.ini."})
    main.call("edit", metadata={"old_content": "8000\n", "new_content": "9000\n"}, file_path="config.ini")
    main.subagent("Find other uses of the port.").reply("There are none.")
    main.reply("The port is 9000.")
    other = Session(main.path.parent, "session-2")
    other.prompt("Run the tests.")
    other.call("bash", "3 passed", command="make test")
    other.reply("They pass.")
    return other
