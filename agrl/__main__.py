from agrl.cli import main

raise SystemExit(main())
