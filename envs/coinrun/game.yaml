description: CoinRun from EnvPool, with levels to train on and levels to test on.
emulator: coinrun
difficulty: easy
