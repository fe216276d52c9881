// Open cases, by the id of their dispute or invoice. They outlive the process, since an answer takes hours.
import fs from 'node:fs'
import path from 'node:path'

const file = path.join(process.env.DATA_DIR ?? './data', 'cases.json')
fs.mkdirSync(path.dirname(file), { recursive: true })

export const cases = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {}

export function save() {
  fs.writeFileSync(`${file}.tmp`, JSON.stringify(cases, null, 2))
  fs.renameSync(`${file}.tmp`, file)
}
