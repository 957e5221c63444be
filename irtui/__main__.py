from irtui.cli.main import main

main()
