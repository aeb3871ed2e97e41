"""From Python 3.14 on, annotations are worked out late, in the class's scope. This shows the trap on any version."""

import ast
from pathlib import Path

import chronicle


def hidden_names(cls):
    fields = [node for node in cls.body if isinstance(node, ast.AnnAssign)]
    used = {node.id for field in fields for node in ast.walk(field.annotation) if isinstance(node, ast.Name)}
    return used & {field.target.id for field in fields}


def test_no_field_hides_a_name_that_an_annotation_of_its_class_needs():
    modules = [ast.parse(file.read_bytes()) for file in Path(chronicle.__file__).parent.rglob("*.py")]
    classes = [node for module in modules for node in ast.walk(module) if isinstance(node, ast.ClassDef)]
    assert classes
    assert [f"{cls.name}.{name}" for cls in classes for name in hidden_names(cls)] == []
