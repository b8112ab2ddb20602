"""The declarations of the commands, by subject. They import nothing heavy."""
