<on osc="/add">me.count += event.args[0]; print(`added ${me.count}`);</on>
