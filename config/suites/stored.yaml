# Everything that the store holds, imported results included. It measures nothing.
whole_store: true
