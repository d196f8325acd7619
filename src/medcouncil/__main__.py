from medcouncil.cli import main

main()
