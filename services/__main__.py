from trueloom.cli.main import main

main()
