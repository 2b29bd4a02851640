/*{
  "DESCRIPTION": "Mirrors one wedge of the picture all around its middle.",
  "INPUTS": [
    { "NAME": "inputImage", "TYPE": "image" },
    { "NAME": "wedges", "TYPE": "long", "DEFAULT": 6 }
  ]
}*/

void main() {
    vec2 offset = gl_FragCoord.xy - RENDERSIZE / 2.0;
    float wedge = radians(360.0) / float(wedges);
    float angle = abs(mod(atan(offset.x, -offset.y) + 0.1 * TIME, wedge) - wedge / 2.0);
    gl_FragColor = IMG_PIXEL(inputImage, RENDERSIZE / 2.0 + 0.6 * length(offset) * vec2(sin(angle), -cos(angle)));
}
