#version 150
uniform mat4 vp_projMatrix, vp_viewMatrix;
in vec3 position;
in vec2 texcoord;
out vec2 texel;

void main() {
    texel = texcoord;
    gl_Position = vp_projMatrix * (vp_viewMatrix * vec4(position, 1.0));
}
