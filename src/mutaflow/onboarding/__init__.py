"""`init`: the first files of a repository. It learns of each language through its `Engine`."""
