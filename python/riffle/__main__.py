"""`python -m riffle` is the `riffle` command."""

from _riffle_command import main

if __name__ == "__main__":
    main()
