"""What runs a program or writes a file: bisect and export."""
