from gridmark.cli import main

main()
