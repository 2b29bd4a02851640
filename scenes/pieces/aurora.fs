/*{
  "DESCRIPTION": "Curtains of light in a night sky.",
  "INPUTS": [
    { "NAME": "brightness", "TYPE": "float", "DEFAULT": 1.0, "MIN": 0.0, "MAX": 2.0 },
    { "NAME": "hem", "TYPE": "color", "DEFAULT": [0.1, 0.9, 0.75, 1.0] },
    { "NAME": "top", "TYPE": "color", "DEFAULT": [0.55, 0.15, 0.9, 1.0] }
  ]
}*/

float wave(float x) {
    return 0.5 * sin(x) + 0.3 * sin(2.3 * x + 1.7) + 0.2 * sin(5.1 * x + 4.0);
}

void main() {
    vec2 at = isf_FragNormCoord;
    vec3 color = mix(vec3(0.03, 0.05, 0.13), vec3(0.01, 0.01, 0.04), at.y);
    for (float curtain = 0.0; curtain < 3.0; curtain++) {
        float along = at.x * (3.0 + curtain) + 11.0 * curtain + 0.1 * TIME * (curtain - 0.7);
        float height = at.y - 0.36 - 0.13 * curtain - 0.13 * wave(along);
        float rays = 0.65 + 0.35 * wave(9.0 * along + 3.0 * wave(2.0 * along + 0.4 * TIME) + height);
        float light = smoothstep(-0.02, 0.03, height) * exp(-height * (11.0 - 7.0 * rays)) * rays;
        light *= smoothstep(-0.9, 0.6, wave(0.7 * along + 2.0));
        color += mix(hem.rgb, top.rgb, smoothstep(0.0, 0.2, height)) * light * 0.8 * brightness;
    }
    gl_FragColor = vec4(color, 1.0);
}
