export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f3f4f6; --card: #fff; --text: #16181d; --soft: #555c69; --line: #dcdfe5;
  --edge: #838a97; --accent: #2450d8; --on-accent: #fff; --alert: #a3191c; --alert-back: #fdecec;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1115; --card: #1a1d24; --text: #eceef2; --soft: #a6adba; --line: #30353f;
    --edge: #737b8a; --accent: #8fb0ff; --on-accent: #0f1115; --alert: #ffb4b0; --alert-back: #3c1b1d;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0; padding: 1rem; min-height: 100vh; display: grid; place-items: center;
  background: var(--page); color: var(--text); font: 1rem/1.5 system-ui, sans-serif;
}
main {
  width: 100%; max-width: 27rem; padding: clamp(1.25rem, 6vw, 2.25rem); overflow-wrap: anywhere;
  background: var(--card); border: 1px solid var(--line); border-radius: 0.875rem;
}
h1 { margin: 0 0 0.5rem; font-size: 1.375rem; line-height: 1.3; }
h2 { margin: 0 0 0.25rem; font-size: 1.0625rem; }
p { margin: 0 0 0.75rem; }
a { color: var(--accent); }
time { white-space: nowrap; }
section { margin-top: 1rem; padding: 1rem; border: 1px solid var(--line); border-radius: 0.625rem; }
section ul { margin-bottom: 0.5rem; }
section > p:last-child { margin: 0; }
.question { padding: 0.75rem; white-space: pre-wrap; background: var(--page); border-radius: 0.5rem; }
.note.after { margin: 1.25rem 0 0; }
label.box { display: flex; gap: 0.625rem; align-items: center; cursor: pointer; }
.box input { flex: none; width: 1.25rem; min-height: 1.25rem; margin: 0; accent-color: var(--accent); }
ul { margin: 0; padding-left: 1.25rem; }
li { margin: 0.25rem 0; }
li::marker { color: var(--accent); }
dl {
  display: grid; grid-template-columns: max-content 1fr; gap: 0.375rem 1rem; margin: 1.25rem 0;
  padding: 1rem 0; border-block: 1px solid var(--line);
}
dt, .note { color: var(--soft); }
dd { margin: 0; font-weight: 600; }
@media (max-width: 28rem) { dl { display: block; } dd + dt { margin-top: 0.5rem; } }
.brand { margin-bottom: 1.25rem; color: var(--accent); font-weight: 700; }
.note { font-size: 0.875rem; }
.alert { padding: 0.625rem 0.875rem; border-radius: 0.5rem; color: var(--alert); background: var(--alert-back); }
label { display: block; margin: 1rem 0 0.25rem; font-weight: 600; }
input, button {
  width: 100%; min-height: 2.75rem; padding: 0 0.75rem; font: inherit; color: inherit;
  background: none; border: 1px solid var(--edge); border-radius: 0.5rem;
}
button { font-weight: 600; cursor: pointer; }
button.main { color: var(--on-accent); background: var(--accent); border-color: var(--accent); }
.buttons { display: flex; gap: 0.75rem; margin-top: 1.5rem; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
`;
