<on osc="/add">me.count *= event.args[0]; print(`multiplied ${me.count}`);</on>
