const server = require('node:child_process').fork(`${__dirname}/../src/server.js`);

server.on('message', (answer) => {
  server.kill();
  process.exitCode = answer === 6 ? 0 : 1;
});
server.send(3);
