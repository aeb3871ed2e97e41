-- How far a long log has been searched for the names of its side files, and which were found.
ALTER TABLE checkpoints ADD COLUMN searches BLOB;
