"""What a run leaves for people and programs to read: the files in StrykerOutput, tables and scores."""
