process.stdout.write(String(Number(process.argv[2]) + 3)); // runsInAChildProcess
