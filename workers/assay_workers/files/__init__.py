"""Reading and writing the tables that users bring, in every format."""
