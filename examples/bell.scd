// Strikes the bell in bell.xml and answers each ring. Start the scene, then evaluate this block,
// or run `sclang bell.scd [SCENE_PORT OWN_PORT]`. With the server booted, each ring also sounds.
(
var ports = thisProcess.argv.collect(_.asInteger) ++ [9000, 9001];
var scene = NetAddr("127.0.0.1", ports[0]);

OSCdef(\rang, { |message|
    var rings = message[1], strength = message[2];
    "rang % at %".format(rings, strength).postln;
    scene.sendMsg("/node/bell/state", "supercollider");
    if(Server.default.serverRunning) { (degree: rings % 8, amp: strength / 4).play };
}, "/bell/rang", recvPort: ports[1]);

scene.sendMsg("/bell/strike", 0.75);
)
