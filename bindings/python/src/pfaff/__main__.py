"""`python -m pfaff` is the `pfaff` command."""

from _pfaff_command import main

if __name__ == "__main__":
    main()
