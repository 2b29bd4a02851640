// `Quad` in overlay/sheet.rs says what these hold.
flat in vec4 box, paint, source, shape;
in vec2 place;

uniform sampler2D image;

out vec4 pixel;

float rounded_box() {
    vec2 beyond = abs(place - (box.xy + box.zw) / 2.0) - (box.zw - box.xy) / 2.0 + shape.y;
    float outside = length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - shape.y;
    float hole = shape.z > 0.0 ? clamp(0.5 - outside - shape.z, 0.0, 1.0) : 0.0;
    return clamp(0.5 - outside, 0.0, 1.0) - hole;
}

float stroke() {
    vec2 along = source.zw - source.xy, from_start = place - source.xy;
    float share = clamp(dot(from_start, along) / max(dot(along, along), 1e-6), 0.0, 1.0);
    return clamp(0.5 + shape.y - distance(from_start, along * share), 0.0, 1.0);
}

void main() {
    vec4 texel = texture(image, mix(source.xy, source.zw, (place - box.xy) / (box.zw - box.xy)));
    pixel = paint;
    if (shape.x < 0.5) {
        pixel.a *= rounded_box();
    } else if (shape.x < 1.5) {
        pixel.a *= stroke();
    } else if (shape.x < 2.5) {
        // We blend in sRGB, which thins light letters on a dark ground. This gives them back their weight.
        pixel.a *= pow(texel.r, mix(0.9, 0.6, dot(paint.rgb, vec3(0.3, 0.6, 0.1))));
    } else {
        pixel = vec4(srgb(texel.rgb / max(texel.a, 1e-4)), texel.a * paint.a);
    }
}
