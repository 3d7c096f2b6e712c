"""The life of an alert, the table of causes, and the verdict. No I/O and no clock."""
