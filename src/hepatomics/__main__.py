from hepatomics.runtime.interrupts import ending_quietly


def main() -> None:
    with ending_quietly():
        from hepatomics import cli

        cli.main()


if __name__ == "__main__":
    main()
