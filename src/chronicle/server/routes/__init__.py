"""One module for each part of the API. Each has a list `ROUTES`, whose paths lie under `/api`."""
