// Loaded into a local agent by NODE_OPTIONS. Node's clients ignore HTTPS_PROXY, but every one of them opens a
// socket, so those for vendors' hosts are led to the proxy, which reads the host's name from the handshake.

const { Socket } = require('net')

const { ANCHA_PROXY_HOSTS, ANCHA_PROXY_PORT } = process.env
const hosts = new RegExp(`^(${ANCHA_PROXY_HOSTS})\\.?$`, 'i')
const { connect } = Socket.prototype

Socket.prototype.connect = function (...given) {
  const [first, ...rest] = Array.isArray(given[0]) ? given[0] : given // `net.connect` hands on an array
  const options = first && typeof first === 'object' ? first : { port: first, host: rest[0] }
  if (!(ANCHA_PROXY_HOSTS && Number(options.port) === 443 && hosts.test(options.host))) return connect.apply(this, given)
  if (this.encrypted) this.setServername(options.host)
  const proxy = { ...options, host: '127.0.0.1', port: Number(ANCHA_PROXY_PORT), localAddress: undefined }
  return connect.call(this, proxy, rest.find((one) => typeof one === 'function'))
}
