images:
  shell: host
  tool: {run: [../../../bin/podtool], optional: true}
