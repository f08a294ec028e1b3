from skybasket.cli import main

main()
