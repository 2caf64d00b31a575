from retinue.cli.main import main

main()
