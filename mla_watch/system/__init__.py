"""What any layer needs of the computer: files, stored records, our folders and ports."""
