from udom.cli import main

main()
