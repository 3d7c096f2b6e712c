from mla_watch.cli import main

main()
