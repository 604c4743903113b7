from speakeasy_batch.cli.app import main

main()
