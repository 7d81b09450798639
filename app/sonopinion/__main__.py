from sonopinion.cli.main import main

main()
