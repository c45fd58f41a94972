image: example.com/greeter:0.1.0
replicas: 1
greeting: Hello
# The flawed build has a race, and the fixed one has not.
build: flawed
