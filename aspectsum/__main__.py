"""`python -m aspectsum`."""

from aspectsum.cli import main

if __name__ == "__main__":
    main()
