"""Small builders for each tool's logs. Each module has `sample(home)`, which the contract tests use."""
