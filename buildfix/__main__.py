from buildfix.cli.entry import main

main()
