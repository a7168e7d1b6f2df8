from gdrl.cli.main import main

main()
