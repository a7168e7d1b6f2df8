site_name: gdrl
site_description: Give a Godot game a bot that teaches itself to play.
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start:
      - index.md
      - install.md
      - concepts.md
      - no-code.md
      - add-a-bot.md
      - Tutorial: tutorial.md
  - Guides:
      - playtesting.md
      - editor.md
      - rewards.md
      - exploring.md
      - ship-your-bot.md
      - experiments.md
      - levels.md
      - multi-agent.md
      - emulators.md
      - migration.md
      - troubleshooting.md
  - Reference:
      - commands.md
      - config.md
      - nodes.md
      - sensors.md
      - episodes.md
      - headless.md
      - policies.md
      - reproducibility.md
      - faults.md
      - python.md
      - rllib.md
      - sample-factory.md
      - plugins.md
      - events.md
  - Internals:
      - protocol.md
      - performance.md
      - architecture.md
