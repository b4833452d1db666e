"""What a run leaves for people and programs to read: the files in StrykerOutput, and its results.

Nothing here prints. A function that has something to say returns `Line`s, which a stage shows.
"""
