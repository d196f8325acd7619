from medcouncil.cli import main

if __name__ == "__main__":  # A local cluster's workers import this file too.
    main()
