uniform float time, glow;
uniform vec3 eye;

in vec3 local_position, world_position, world_normal;
out vec4 pixel;

void main() {
    vec3 at = local_position * 3.0;
    for (int fold = 1; fold <= 3; fold++) {
        at += 0.7 * sin(at.yzx * 1.3 + time * 0.3 * float(fold));
    }
    float band = 0.5 + 0.5 * sin(at.y * 2.0);
    float rim = pow(1.0 - dot(normalize(world_normal), normalize(eye - world_position)), 2.0);
    vec3 color = mix(vec3(0.1, 0.08, 0.35), vec3(0.2, 0.75, 0.95), band) + vec3(1.0, 0.5, 0.75) * (rim * 0.7 + pow(band, 12.0));
    pixel = vec4(color + glow * 0.5, 1.0);
}
